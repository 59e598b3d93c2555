"""`make platforms`: hdev as an ordinary user, on the engines that users have."""
