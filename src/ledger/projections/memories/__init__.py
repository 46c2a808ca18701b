"""The read model of memories."""
