"""What `import nbsql` offers: `Model`, `train` and the estimator."""
