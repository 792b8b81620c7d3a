"""What is kept on disk: results, stimuli and embeddings."""
