# California housing: Pace and Barry 1997, as modified in https://github.com/ageron/handson-ml2.
# Download datasets/housing/housing.csv from that repository, then:
#   governance run examples/california.yaml --data housing.csv
name: california-valuation
task: regression
data:
  path: housing.csv
  target: median_house_value
model:
  train: xgboost
decision: {threshold: 150000, adverse: low}
geo: {latitude: latitude, longitude: longitude}
dictionary:
  median_house_value: {label: Median house value, unit: USD}
  latitude: {label: Latitude, range: [32, 42]}
  longitude: {label: Longitude, range: [-125, -114]}
  housing_median_age: {label: Median age of the houses, unit: years}
  total_rooms: {label: Rooms in the district}
  total_bedrooms: {label: Bedrooms in the district}
  population: {label: Population}
  households: {label: Households}
  median_income: {label: Median income, unit: × 10k USD, direction: increasing}
  ocean_proximity: {label: Nearness to the ocean}
declarations:
  purpose: An example that values the homes of a census district, as collateral for a loan.
  data_origin: The 1990 United States census (Pace and Barry 1997). Values are capped at 500,001 dollars.
