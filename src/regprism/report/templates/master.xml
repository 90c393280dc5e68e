{% macro font(size, face, bold=0) %}
<a:defRPr sz="{{ size }}00" b="{{ bold }}"><a:solidFill><a:schemeClr val="tx1"/></a:solidFill><a:latin typeface="+{{ face }}-lt"/></a:defRPr>
{% endmacro %}
<p:txStyles xmlns:p="http://schemas.openxmlformats.org/presentationml/2006/main" xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">
  <p:titleStyle><a:lvl1pPr algn="l"><a:buNone/>{{ font(24, "mj", 1) }}</a:lvl1pPr></p:titleStyle>
  <p:bodyStyle>
    {% for level in range(1, 6) %}
    <a:lvl{{ level }}pPr marL="{{ 274320 * level }}" indent="-274320" algn="l">
      <a:spcAft><a:spcPts val="1000"/></a:spcAft>
      <a:buClr><a:schemeClr val="accent1"/></a:buClr><a:buFont typeface="Arial"/><a:buChar char="•"/>
      {{ font(18, "mn") }}
    </a:lvl{{ level }}pPr>
    {% endfor %}
  </p:bodyStyle>
  <p:otherStyle><a:lvl1pPr>{{ font(18, "mn") }}</a:lvl1pPr></p:otherStyle>
</p:txStyles>
