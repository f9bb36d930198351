from nbsql.files.writing import print_file as print_file
