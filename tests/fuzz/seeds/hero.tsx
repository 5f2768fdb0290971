<?xml version="1.0" encoding="UTF-8"?>
<tileset name="hero" tilewidth="4" tileheight="5" margin="0" spacing="0" columns="3" objectalignment="bottom">
 <image source="hero.png" trans="ffffff" width="12" height="5"/>
 <tile id="1">
  <animation>
   <frame tileid="2" duration="70"/>
   <frame tileid="0" duration="90"/>
  </animation>
 </tile>
</tileset>
