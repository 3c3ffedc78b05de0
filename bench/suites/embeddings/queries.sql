-- One query a line, each under its name.
-- name: nearest
SELECT id FROM embeddings ORDER BY embedding <-> (SELECT embedding FROM questions WHERE id = 1) LIMIT 10;
-- name: nearest_filtered
SELECT id FROM embeddings WHERE category = 3 ORDER BY embedding <-> (SELECT embedding FROM questions WHERE id = 1) LIMIT 10;
-- name: nearest_cosine
SELECT id, embedding <=> (SELECT embedding FROM questions WHERE id = 1) AS distance FROM embeddings ORDER BY distance LIMIT 10;
