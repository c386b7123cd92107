processors:
  directory: processors
