apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  namespace: shop
data:
  CURRENCY: "€"
  GREETING: |
    Welcome to the shop.
    Orders placed before noon ship today.
