"""What the user sees in the terminal: messages, progress and scores."""
