-- Loads the file :file into the client's own table, which is emptied now and then to spare the disk.
\if random(1, 10) = 1
TRUNCATE bulk.loader_:client_id;
\endif
COPY bulk.loader_:client_id FROM :file;
