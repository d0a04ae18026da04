//! Classifies tools, fingerprints their definitions and spots secrets.
