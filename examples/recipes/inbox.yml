version: 1
name: inbox
source: { type: folder, directory: inbox }
read: { format: all }
destinations:
  - { type: index, index: arrivals }
alerts: { expectEvery: 26h }
