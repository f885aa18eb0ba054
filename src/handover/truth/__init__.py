"""Deciding whether items are still true: by a model, or by a person in one sitting."""
