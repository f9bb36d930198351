"""The lecture examples' rows, installed as `nbsql.lecture_data`."""
