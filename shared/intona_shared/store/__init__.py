"""Every SQL query, by subject. A transaction that changes a job locks the job's row first."""
