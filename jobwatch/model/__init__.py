"""What is known about a job, as plain data of bounded size."""
