-- Inserts one row.
\set order random(1, 1000000000)
\set part random(1, 200000)
\set supplier random(1, 10000)
INSERT INTO lineitem VALUES (:order, :part, :supplier, 1, 17, 21168.23, 0.04, 0.02, 'N', 'O',
    '1996-03-13', '1996-02-12', '1996-03-22', 'DELIVER IN PERSON', 'TRUCK', 'regular foxes sleep 155190');
