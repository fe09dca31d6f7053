# Does ResNet-50 look at the panda, or at the bamboo? This needs the `images` extra and PyTorch (docs/images.md).
# The table names your photos, from its own folder, each with a box around the animal:
#   file,label,left,top,right,bottom
#   panda-resting.jpg,giant panda,288,240,876,696
# Then:
#   governance run examples/pandas.yaml --data photos/labels.csv
name: panda-or-bamboo
task: image
data:
  path: labels.csv
  target: label
model:
  uri: hf://microsoft/resnet-50
images:
  box: [left, top, right, bottom]
  show: 5           # These photos show no person.
  evaluations: 200
declarations:
  purpose: An example that asks whether an image classifier recognises a giant panda by the animal or by its surroundings.
  data_origin: Photos by Unsplash and Pexels photographers. The boxes are model-labelled, and rough.
