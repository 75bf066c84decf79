"""What makes the driver a part of Nav2. Only this folder needs Nav2's messages."""
