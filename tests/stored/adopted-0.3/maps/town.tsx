<?xml version="1.0" encoding="UTF-8"?>
<tileset name="gems" tilewidth="4" tileheight="4" columns="2">
 <image source="../art/gems.png" width="8" height="4"/>
</tileset>
