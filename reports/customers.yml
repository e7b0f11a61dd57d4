title: Shop customers (synthetic data)
data: customers
