from nbsql.engine.scratch import bounded_memory as bounded_memory
