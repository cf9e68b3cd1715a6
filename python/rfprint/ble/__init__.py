"""The BLE advertising link: packets, PHYs, addresses, the receiver and the hardware fit."""
