-- How good posteriors are, at every cut and in every band. In `outcomes` (see metrics.sql), `claimed`
-- is the posterior of the positive class, or with more than two classes of the row's likeliest, and
-- `came_true` says whether the row is of that class.

-- A row for each distinct posterior of the positive class: the `positives` and `negatives` that have
-- it, those that have at least it (`hits`, `false_alarms`), and all. Empty unless there are two classes.
CREATE OR REPLACE TEMP MACRO _nb_cuts(outcomes, classes) AS TABLE
SELECT s.*, sum(s.positives) OVER falling AS hits, sum(s.negatives) OVER falling AS false_alarms,
  sum(s.positives) OVER () AS all_positives, sum(s.negatives) OVER () AS all_negatives
FROM (
  -- A row for which both classes are impossible leans neither way.
  SELECT coalesce(o.claimed, 0.5) AS threshold, sum(if(o.came_true, o.n, 0)) AS positives,
    sum(if(o.came_true, 0, o.n)) AS negatives
  FROM query_table(outcomes) o WHERE o.actual IS NOT NULL AND (SELECT count(*) = 2 FROM query_table(classes))
  GROUP BY 1) s
WINDOW falling AS (ORDER BY s.threshold DESC NULLS LAST ROWS UNBOUNDED PRECEDING);

-- One row, `roc_auc, pr_auc`: the area under the ROC curve, and the average precision. Both are NULL
-- unless both classes have rows.
CREATE OR REPLACE TEMP MACRO _nb_areas(cuts) AS TABLE
SELECT fsum(c.negatives / c.all_negatives * (c.hits - c.positives / 2) / c.all_positives) AS roc_auc,
  fsum(c.positives / c.all_positives * c.hits / (c.hits + c.false_alarms)) AS pr_auc
FROM query_table(cuts) c WHERE c.all_positives > 0 AND c.all_negatives > 0;

-- `threshold, flagged, precision, recall, false_positive_rate, lift, f1, cost`, falling. Of over 200
-- cuts, it keeps the lowest in each hundredth of the threshold and fiftieth of the two rates. `costs`
-- names one row of `hit, false_alarm, miss, pass`.
CREATE OR REPLACE TEMP MACRO _nb_thresholds(cuts, costs) AS TABLE
SELECT c.threshold, c.hits + c.false_alarms AS flagged, c.hits / flagged AS precision,
  c.hits / nullif(c.all_positives, 0) AS recall, c.false_alarms / nullif(c.all_negatives, 0) AS false_positive_rate,
  recall / flagged * (c.all_positives + c.all_negatives) AS lift, 2 * c.hits / (flagged + c.all_positives) AS f1,
  c.hits * k.hit + c.false_alarms * k.false_alarm
    + (c.all_positives - c.hits) * k.miss + (c.all_negatives - c.false_alarms) * k.pass AS cost
FROM (
  -- The last cut's running sums are the totals, without the rounding of adding in another order.
  SELECT min(c.threshold) AS threshold, max(c.hits) AS hits, max(c.false_alarms) AS false_alarms,
    max(max(c.hits)) OVER () AS all_positives, max(max(c.false_alarms)) OVER () AS all_negatives
  FROM query_table(cuts) c
  GROUP BY if((SELECT count(*) <= 200 FROM query_table(cuts)), c.threshold, floor(100 * c.threshold)),
    floor(50 * c.hits / nullif(c.all_positives, 0)), floor(50 * c.false_alarms / nullif(c.all_negatives, 0))) c,
  query_table(costs) k
ORDER BY c.threshold DESC NULLS LAST;

-- `low, high, n, predicted, observed`: per tenth of the claimed posterior, how often it came true. A
-- posterior on the line between two tenths belongs to the lower.
CREATE OR REPLACE TEMP MACRO _nb_rates(outcomes) AS TABLE
SELECT o.band / 10 AS low, (o.band + 1) / 10 AS high, fsum(o.n) AS n,
  fsum(o.n * o.claimed) / fsum(o.n) AS predicted, fsum(if(o.came_true, o.n, 0)) / fsum(o.n) AS observed
FROM (
  SELECT o.*, greatest(ceil(10 * o.claimed) - 1, 0) AS band
  FROM query_table(outcomes) o WHERE (o.actual IS NOT NULL OR o.unknown IS NOT NULL) AND o.claimed IS NOT NULL) o
GROUP BY o.band
ORDER BY o.band ASC NULLS LAST;
