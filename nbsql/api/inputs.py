from nbsql.api.predicting import read_inputs as read_inputs
