"""The English models that come with the package. `rebuild.py` trains them; see NOTICE.md."""
