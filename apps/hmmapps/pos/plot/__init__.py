"""Pictures of tagged sentences and of scores."""
