SELECT
  f.*,
  nb_predict('{{ ref("play_model") }}', f) AS predicted,
  nb_probability('{{ ref("play_model") }}', f, 'yes') AS p_yes
FROM {{ ref("forecast") }} f
