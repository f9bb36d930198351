FROM nb_train('{{ ref("weather") }}', 'play', alpha := 0)
