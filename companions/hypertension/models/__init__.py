"""The equations of Thang, Hoshino, Nguyen, Cooper and Kamei, and a tuned network."""
