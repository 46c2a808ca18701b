"""The read model of the extractor's runs."""
