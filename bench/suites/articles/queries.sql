-- One query a line, each under its name. The phrase is of the fifth and the ninth commonest words.
-- name: phrase
SELECT count(*) FROM articles WHERE words @@ phraseto_tsquery('simple', 'vicumibo dogu');
-- name: similar
SELECT count(*) FROM articles WHERE author % 'Zibuce Nuhazope';
-- name: most_similar
SELECT id, author FROM articles ORDER BY author <-> 'Zibuce Nuhazope', id LIMIT 10;
