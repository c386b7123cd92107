version: 1
name: exclaim
source:
  type: folder
  directory: in
  fileFilter: '.*\.txt'
  settleTime: 1s
processors:
  - type: exclaim
destinations:
  - type: folder
    directory: out
