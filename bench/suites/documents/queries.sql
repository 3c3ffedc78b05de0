-- One query a line, each under its name.
-- name: long_like
SELECT count(*) FROM documents WHERE body LIKE '%No. 7777%';
-- name: long_regex
SELECT count(*) FROM documents WHERE body ~ '(ka|ro)[a-z]+ No\. 12[0-9]{2}99';
-- name: jsonpath
SELECT count(*) FROM documents WHERE invoice @? '$.items[*] ? (@.price > 995 && @.quantity >= 48)';
