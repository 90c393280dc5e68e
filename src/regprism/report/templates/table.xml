{% macro fill(colour) %}
<a:solidFill><a:srgbClr val="{{ colour[1:] }}"/></a:solidFill>
{%- endmacro %}

{% macro row(row, head) %}
<a:tr h="{{ emu(row.height)|int }}">
  {% for cell in row.cells %}
  {% set font = 'sz="%d00" b="%d"'|safe % (page.size, head) %}
  <a:tc{% if cell.span > 1 %} gridSpan="{{ cell.span }}"{% endif %}>
    <a:txBody><a:bodyPr/><a:p>
      <a:pPr algn="{{ cell.align }}"/>
      {% if cell.text %}
      <a:r><a:rPr {{ font }}>{{ fill(cell.paint[1] if cell.paint else look.INK) }}</a:rPr><a:t>{{ cell.text }}</a:t></a:r>
      {% endif %}
      <a:endParaRPr {{ font }}/>
    </a:p></a:txBody>
    <a:tcPr marL="{{ 182880 if cell.align == 'l' else 73152 }}" marR="73152" marT="18288" marB="18288" anchor="{{ 'b' if head else 'ctr' }}">
      {% for side in "LRT" %}<a:ln{{ side }} w="0"><a:noFill/></a:ln{{ side }}>{% endfor %}
      <a:lnB w="9525">{{ fill(look.RULE if head else look.FAINT) }}</a:lnB>
      {% if cell.paint %}{{ fill(cell.paint[0]) }}{% elif head %}{{ fill(look.SEQUENTIAL[0]) }}{% else %}<a:noFill/>{% endif %}
    </a:tcPr>
  </a:tc>
  {% for _ in range(cell.span - 1) %}
  <a:tc hMerge="1"><a:txBody><a:bodyPr/><a:p><a:endParaRPr {{ font }}/></a:p></a:txBody><a:tcPr marT="0" marB="0"/></a:tc>
  {% endfor %}
  {% endfor %}
</a:tr>
{% endmacro %}
<a:tbl xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main">
  <a:tblPr firstRow="1"/>
  <a:tblGrid>{% for width in page.widths %}<a:gridCol w="{{ emu(width)|int }}"/>{% endfor %}</a:tblGrid>
  {% for head in page.heads %}{{ row(head, true) }}{% endfor %}
  {% for one in page.body %}{{ row(one, false) }}{% endfor %}
</a:tbl>
