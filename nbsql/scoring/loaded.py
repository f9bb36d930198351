from nbsql.scoring.scorer import LoadedModel as LoadedModel
