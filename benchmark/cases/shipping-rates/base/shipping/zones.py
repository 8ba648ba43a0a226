BASE_CENTS = {"domestic": 400, "europe": 900, "world": 1800}
PER_KILO_CENTS = {"domestic": 50, "europe": 150, "world": 400}
