CREATE INDEX embedding_graph ON embeddings USING hnsw (embedding vector_l2_ops);
