"""`rlvet compare`: audits two versions, and tries what either search found on both."""
