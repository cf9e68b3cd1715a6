"""The BLE 1M advertising link: packet format, receiver and hardware fit."""
