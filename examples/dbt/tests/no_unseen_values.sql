-- Fails when the forecast holds a value that training never saw.
FROM nb_check('{{ ref("play_model") }}', '{{ ref("forecast") }}') WHERE unseen > 0
