"""Tables in text: CSV and its kin, and ARFF."""
