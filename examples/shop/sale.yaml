apiVersion: v1
kind: ConfigMap
metadata:
  name: winter-sale
  namespace: shop
data:
  DISCOUNT: "20"
