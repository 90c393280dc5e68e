<a:lstStyle xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">
  <a:lvl1pPr marL="0" indent="0" algn="l">
    <a:buNone/>
    <a:defRPr sz="{{ size }}00"><a:solidFill><a:schemeClr val="bg1"/></a:solidFill></a:defRPr>
  </a:lvl1pPr>
</a:lstStyle>
