from nbsql.scoring.answers import UnseenValues as UnseenValues
from nbsql.scoring.answers import warn_of_unseen

warn_of_surprises = warn_of_unseen
