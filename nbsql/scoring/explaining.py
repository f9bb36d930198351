"""The lines of an explanation as `nb_explain` lists them."""

import numpy as np
import pyarrow as pa

from nbsql.scoring.encoding import Encoded
from nbsql.scoring.scorer import Scorer


def explanations(scorer: Scorer, seen: Encoded) -> pa.ListArray:
    """Per row, class by class, the prior and then each term's factors."""
    parts, width = scorer.steps_by_term(seen), len(scorer.labels)
    steps = [step for part in parts for step in part.distinct]
    starts = np.cumsum([0, *(len(part.distinct) for part in parts[:-1])])
    which = np.concatenate([part.which + at for part, at in zip(parts, starts, strict=True)])
    owner = np.concatenate([part.rows for part in parts])
    line, label = np.divmod(np.arange(len(owner) * width), width)
    order = np.argsort(owner[line] * width + label, kind="stable")
    which, label = which[line[order]], label[order]
    logs = np.array([step.logs for step in steps])[which, label]
    texts = {
        "feature": [step.term and step.term.name for step in steps],
        "value": [step.value for step in steps],
        "status": [step.status for step in steps],
    }
    fields = {
        "class": scorer.labels.take(label),
        **{name: pa.array(each, pa.large_string()).take(which) for name, each in texts.items()},
        "factor": pa.array(np.exp(logs)),
        "log_factor": pa.array(logs),
    }
    ends = np.cumsum([0, *np.bincount(owner, minlength=seen.size) * width])
    return pa.ListArray.from_arrays(ends, pa.StructArray.from_arrays(fields.values(), fields))
