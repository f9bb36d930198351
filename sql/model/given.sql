-- Models whose probabilities are given, as in a textbook's problem, instead of counted.

-- The refusal of something that a given model cannot do. NULL for NULL.
CREATE OR REPLACE TEMP MACRO _nb_needs_counts(what) AS
  what || ' needs counts, and a model of given probabilities has none. Change the figures that it is given, or train on rows.';
