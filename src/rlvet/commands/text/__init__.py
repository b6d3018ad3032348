"""`rlvet check` on a reward for text. The rules run here, and only the reward runs in a worker."""
