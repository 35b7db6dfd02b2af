-- Vectors of the passages of sources of truth. No text is kept: `digest` is of the model and the passage.
CREATE TABLE section_vectors (
    project TEXT NOT NULL,
    digest TEXT NOT NULL,
    vector BLOB NOT NULL,
    PRIMARY KEY (project, digest)
);
