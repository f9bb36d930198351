"""The vectorised UDFs behind nb_predict and its siblings."""
