"""The extractor's runs and its prompt."""
