# Daily bike rentals, explained by causal Shapley values: the trend, then the season, then the weather.
# Bike sharing: UCI Machine Learning Repository, data set 275.
# Download day.csv from https://archive.ics.uci.edu/dataset/275, then:
#   governance run examples/bike.yaml --data day.csv
name: bike-rentals
task: regression
data:
  path: day.csv
  target: cnt
  # `casual` and `registered` add up to the target, so they are no inputs.
  features: [instant, mnth, temp, atemp, hum, windspeed]
attribution: {method: causal}
causal:
  ordering: [[instant], [mnth], [temp, atemp, hum, windspeed]]
  # One weather system lies behind all four readings, so setting one does not move the others.
  confounding: [false, false, true]
dictionary:
  cnt: {label: Rentals in a day, unit: rentals}
  instant: {label: Days since the start}
  mnth: {label: Month}
  temp: {label: Temperature}
  atemp: {label: Felt temperature}
  hum: {label: Humidity}
  windspeed: {label: Wind speed}
declarations:
  purpose: An example that credits the season for what it does through the weather.
  data_origin: Daily bike rentals in 2011 and 2012, with weather readings scaled to lie between 0 and 1.
